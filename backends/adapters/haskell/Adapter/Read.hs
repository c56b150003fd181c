{-# LANGUAGE OverloadedStrings #-}

-- | Makes the binding's values from a call's keys.
module Adapter.Read where

import Control.Exception (Exception, throwIO)
import Data.Aeson (FromJSON (..), Key, Value (Object), encode)
import qualified Data.Aeson.Key as Key
import qualified Data.Aeson.KeyMap as KeyMap
import Data.Aeson.Types (parseMaybe)
import Data.ByteString.Char8 (ByteString)
import qualified Data.ByteString.Char8 as Bytes
import qualified Data.ByteString.Lazy.Char8 as Lazy
import Data.Char (toLower)
import Foreign
import GHC.Float (castWord32ToFloat, castWord64ToDouble, double2Float)
import Numeric (readHex)

import Cuda.Call (Address (..))
import Cuda.Driver
import Cuda.Texture

newtype Unsupported = Unsupported String deriving (Show)

instance Exception Unsupported

type Reader a = Value -> IO a

expected :: String -> Reader a
expected what json = fail ("expected " ++ what ++ " in " ++ Lazy.unpack (encode json))

optional :: Key -> Value -> Maybe Value
optional name (Object members) = KeyMap.lookup name members
optional _ _ = Nothing

key :: Key -> Reader a -> Reader a
key name reader json = maybe (expected ("the key " ++ Key.toString name) json) reader (optional name json)

parsed :: FromJSON a => String -> Reader a
parsed what json = maybe (expected what json) pure (parseMaybe parseJSON json)

whole :: Num a => Reader a
whole = fmap fromInteger . parsed "a whole number"

float :: Reader Float
float = fmap double2Float . parsed "a number"

flag :: Reader Bool
flag = parsed "true or false"

string :: Reader String
string = parsed "a string"

bytes :: Reader ByteString
bytes = fmap Bytes.pack . string

list :: Reader a -> Reader [a]
list reader json = mapM reader =<< parsed "a list" json

-- | A constructor, by its name in lower case.
named :: (Bounded a, Enum a, Show a) => Reader a
named json = do
  name <- string json
  maybe (throwIO (Unsupported ("there is no " ++ name))) pure $
    lookup name [(map toLower (show one), one) | one <- [minBound ..]]

handle :: (Ptr () -> a) -> Reader a
handle make = fmap (make . wordPtrToPtr) . whole

address :: Reader Address
address = fmap Address . whole

dim :: Reader Dim
dim json = do
  (x, y, z) <- parsed "three numbers" json
  Dim <$> whole x <*> whole y <*> whole z

argument :: Reader Argument
argument json = do
  kind <- key "type" bytes json
  case kind of
    "address" -> byValue <$> key "value" address json
    "texture" -> byValue <$> (key "value" whole json :: IO Word64)
    "struct" -> struct <$> key "bytes" whole json <*> key "alignment" whole json <*> key "fields" (list field) json
    _ | Just make <- lookup kind scalars -> make <$> key "bits" hex json
    _ -> throwIO (Unsupported ("there is no type " ++ Bytes.unpack kind))
  where
    field one = (,) <$> key "offset" whole one <*> argument one
    hex one = do
      digits <- string one
      case readHex (drop 2 digits) of
        [(bits, "")] -> pure bits
        _ -> expected "hex digits" one

-- | Narrow floats go by their bits. So does a bool, since a 'Bool' is stored in four bytes.
scalars :: [(ByteString, Integer -> Argument)]
scalars =
  [("i8", as (0 :: Int8)), ("i16", as (0 :: Int16)), ("i32", as (0 :: Int32)), ("i64", as (0 :: Int64))]
    ++ [(kind, as (0 :: Word8)) | kind <- ["u8", "bool", "f8e4m3", "f8e5m2"]]
    ++ [(kind, as (0 :: Word16)) | kind <- ["u16", "f16", "bf16"]]
    ++ [("u32", as (0 :: Word32)), ("u64", as (0 :: Word64))]
    ++ [("f32", byValue . castWord32ToFloat . fromInteger), ("f64", byValue . castWord64ToDouble . fromInteger)]
  where
    as :: (Num a, Storable a) => a -> Integer -> Argument
    as like bits = byValue (fromInteger bits `asTypeOf` like)

-- These read a layout.

shape :: Reader Shape
shape json = Shape <$> key "type" named json <*> key "lanes" whole json <*> at "width" <*> at "height" <*> at "depth"
  where
    at name = key name whole json

arrayFlags :: Reader [ArrayFlag]
arrayFlags json = do
  wanted <- sequence [(== "layered") <$> key "memory" bytes json, key "surface" flag json, key "gathered" flag json]
  pure [one | (one, True) <- zip [Layered, ForSurfaces, ForGathers] wanted]

sampler :: Reader Sampler
sampler json = do
  [x, y, z] <- key "address" (list named) json
  [r, g, b, a] <- key "border" (list float) json
  levels <- key "levels" whole json
  isFloat <- (`elem` [F16, F32]) <$> key "type" named json
  normalized <- is "normalized"
  Sampler (x, y, z) (r, g, b, a) (levels - 1) (not (isFloat || normalized))
    <$> is "normalized_coordinates" <*> is "srgb" <*> is "filters" <*> is "filters_levels"
  where
    is name = key name flag json

-- | From a call that has a layout, and what it is over.
resource :: Reader Resource
resource json = do
  memory <- key "layout" (key "memory" bytes) json
  case memory of
    "linear" -> Linear <$> key "over" address json
    "pitched" -> Pitched <$> (Rows <$> key "over" address json <*> key "layout" (key "pitch" whole) json)
    "mipmapped" -> InMipmap <$> key "over" (handle Mipmap) json
    _ -> InArray <$> key "over" (handle Array) json
