<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="lockstep" tests="3" failures="1" errors="0" skipped="1">
 <testsuite name="host" tests="3" failures="1" errors="0" skipped="1">
  <properties>
   <property name="allowed" value="335"/>
   <property name="c++" value="c++ (Debian 12.2.0-14+deb12u1) 12.2.0"/>
   <property name="device" value="CPU"/>
   <property name="dialect" value="CUDA C++"/>
   <property name="gpu" value="false"/>
   <property name="judged" value="6865"/>
   <property name="lockstep" value="0.1.0"/>
   <property name="machine" value="vm"/>
   <property name="planted fault" value="floor-div-overflow"/>
   <property name="seed" value="0"/>
   <property name="tier" value="quick"/>
  </properties>
  <testcase classname="host" name="integer/add/i32/edges" time="0.000972"/>
  <testcase classname="host" name="integer/div_floor/i32/edges" time="0.010496"><failure type="fail" message="fail: formula-overflows">  303 of 3539 values are wrong
  out = div_floor(a, b) (class finite)
    a                   1  0x00000001  i32
    b         -2147483648  0x80000000  i32
    expected           -1  0xffffffff  i32
    actual              1  0x00000001  i32
  cause: formula-overflows. An operation is rewritten as a formula whose intermediate result overflows
    here: div_floor(a, b) is computed as div_trunc(select(and(gt(a, 0), lt(b, 0)), sub(sub(a, b), 1), select(and(lt(a, 0), gt(b, 0)), add(sub(a, b), 1), a)), b)
    usual fix: Use a form that stays in range, such as correcting a truncated quotient by its remainder, or a wider type
  evidence: strong, about 2047 bits from 304 wrong values and 2048 right ones
  replay: lockstep run integer/div_floor/i32/edges --backend host --seed 0 --fault floor-div-overflow --out lockstep-results/replay
</failure></testcase>
  <testcase classname="host" name="texture/fetch/u8x1/linear" time="0.000181"><skipped message="unsupported: the host backend has no texture unit"></skipped></testcase>
 </testsuite>
</testsuites>
