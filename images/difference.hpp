#pragma once

#include "images/picture.hpp"

namespace lockstep {

// An opaque map of where two pictures part. Equal pixels are `expected` in grey, at a quarter of its
// brightness. The others take a bright colour that tells which channels differ, by however little:
//
//   Differing        Alpha equal   Alpha differs too
//   none                           orange
//   red              red           pale red
//   green            green         pale green
//   blue             blue          pale blue
//   red and green    yellow        pale yellow
//   red and blue     magenta       pale magenta
//   green and blue   cyan          pale cyan
//   all three        white         violet
//
// Throws an Error if the sizes differ.
Picture difference(const Picture& expected, const Picture& actual);

}  // namespace lockstep
