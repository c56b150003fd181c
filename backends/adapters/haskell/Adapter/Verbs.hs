{-# LANGUAGE OverloadedStrings #-}

-- | The verbs of docs/binding-protocol.md that go through the binding.
module Adapter.Verbs (Verb, newVerbs) where

import Control.Concurrent.MVar
import Control.Monad (join, when)
import Data.Aeson (Key, Value (Null), object, toJSON)
import Data.ByteString.Builder (byteStringHex, toLazyByteString)
import Data.ByteString.Char8 (ByteString)
import Data.ByteString.Lazy.Char8 (unpack)
import Data.Maybe (isJust, listToMaybe)
import Foreign
import Foreign.C
import GHC.Float (float2Double)

import Adapter.Read
import Cuda.Call
import Cuda.Driver
import Cuda.Texture

-- | From the start of the memory file and a call, to its value or 'Null'.
type Verb = Ptr () -> Value -> IO Value

-- | Something that a call gives.
newtype Given a = Given (Ptr () -> Value -> IO a)

instance Functor Given where
  fmap f (Given get) = Given $ \start json -> f <$> get start json

instance Applicative Given where
  pure x = Given $ \_ _ -> pure x
  Given getF <*> Given getX = Given $ \start json -> getF start json <*> getX start json

given :: Key -> Reader a -> Given a
given name reader = Given $ \_ -> key name reader

number :: Num a => Key -> Given a
number name = given name whole

host :: Given (Ptr ())
host = Given $ \start json -> plusPtr start <$> key "offset" whole json

giving :: (a -> Value) -> Given (IO a) -> Verb
giving value (Given get) start json = value <$> join (get start json)

doing :: Given (IO ()) -> Verb
doing = giving (const Null)

integer :: Integral a => a -> Value
integer = toJSON . toInteger

pointer :: Ptr () -> Value
pointer = integer . ptrToWordPtr

-- | The primary contexts that have been retained, once each, with the one last used first.
type Primaries = MVar [(Device, Context)]

newVerbs :: Driver -> IO [(ByteString, Verb)]
newVerbs cu = do
  primaries <- newMVar []
  pure (devices cu primaries ++ memory cu ++ kernels cu ++ ordering cu ++ textures cu)

useDevice :: Driver -> Primaries -> Device -> IO ()
useDevice cu primaries device = setContext cu =<< modifyMVar primaries retained
  where
    retained held = do
      context <- maybe (retainPrimary cu device) pure (lookup device held)
      let others = filter ((/= device) . fst) held
      length others `seq` pure ((device, context) : others, context)

reset :: Driver -> Primaries -> IO ()
reset cu primaries = modifyMVar_ primaries $ \held -> do
  let used = fst <$> listToMaybe held
  device <- maybe (deviceAt cu 0) pure used
  resetPrimary cu device
  when (isJust used) (releasePrimary cu device)
  pure (drop 1 held)

onOrdinal :: Driver -> Given (Device -> IO a) -> Given (IO a)
onOrdinal cu action = (\ordinal act -> act =<< deviceAt cu ordinal) <$> number "device" <*> action

devices :: Driver -> Primaries -> [(ByteString, Verb)]
devices cu primaries =
  [ ("init", doing $ pure (initialise cu))
  , ("use_device", doing . onOrdinal cu $ pure (useDevice cu primaries))
  , ("reset", doing $ pure (reset cu primaries))
  , ("error_name", giving toJSON $ errorName cu <$> number "code")
  , ("driver_version", giving integer $ pure (driverVersion cu))
  , ("device_count", giving integer $ pure (deviceCount cu))
  , ("device_name", giving toJSON . onOrdinal cu $ pure (deviceName cu))
  , ("device_uuid", giving hex . onOrdinal cu $ pure (deviceUuid cu))
  , ("device_memory", giving integer . onOrdinal cu $ pure (deviceMemory cu))
  , ("memory_info", giving amounts $ pure (memoryInfo cu))
  , ("attribute", giving integer . onOrdinal cu $ flip (attribute cu) <$> number "number")
  , ("properties", giving record . onOrdinal cu $ pure (properties cu))
  ]
  where
    hex = toJSON . unpack . toLazyByteString . byteStringHex
    amounts (left, total) = object [("free", integer left), ("total", integer total)]
    record it =
      object
        [ ("TOTAL_MEMORY", integer (totalBytes it))
        , ("MULTIPROCESSOR_COUNT", integer (multiprocessors it))
        , ("WARP_SIZE", integer (warpSize it))
        , ("CLOCK_RATE", integer (clockKilohertz it))
        , ("MEMORY_CLOCK_RATE", integer (memoryClockKilohertz it))
        , ("GLOBAL_MEMORY_BUS_WIDTH", integer (busBits it))
        , ("L2_CACHE_SIZE", integer (cacheBytes it))
        , ("COMPUTE_CAPABILITY_MAJOR", integer (fst (capability it)))
        , ("COMPUTE_CAPABILITY_MINOR", integer (snd (capability it)))
        ]

memory :: Driver -> [(ByteString, Verb)]
memory cu =
  [ ("allocate", giving place $ allocate cu <$> size)
  , ("allocate_rows", giving pitched $ allocateRows cu <$> extent <*> pure 4)
  , ("release", doing $ release cu <$> at)
  , ("upload", doing $ upload cu <$> at <*> host <*> size)
  , ("download", doing $ download cu <$> at <*> host <*> size)
  , ("copy", doing $ between copy)
  , ("copy_async", doing $ between copyAsync <*> stream)
  , ("fill", doing $ fill8 cu <$> at <*> number "value" <*> size)
  , ("fill_words", doing $ fillWords <$> number "width" <*> at <*> number "value" <*> number "count")
  , ("upload_rows", doing $ uploadRows cu <$> rows <*> hostRows <*> extent)
  , ("download_rows", doing $ downloadRows cu <$> rows <*> hostRows <*> extent)
  , ("fill_rows", doing $ fillRows cu <$> rows <*> number "value" <*> extent)
  ]
  where
    at = given "address" address
    size = number "bytes" :: Given CSize
    extent = Extent <$> number "width" <*> number "height"
    rows = Rows <$> at <*> number "pitch"
    hostRows = Rows <$> host <*> number "host_pitch"
    between function = function cu <$> given "to" address <*> given "from" address <*> size
    place (Address it) = integer it
    pitched (Rows it pitch) = object [("address", place it), ("pitch", integer pitch)]
    fillWords :: Int -> Address -> Integer -> CSize -> IO ()
    fillWords 2 to = fill16 cu to . fromInteger
    fillWords _ to = fill32 cu to . fromInteger

stream :: Given Stream
stream = given "stream" (handle Stream)

loaded :: Given Module
loaded = given "module" (handle Module)

kernels :: Driver -> [(ByteString, Verb)]
kernels cu =
  [ ("load_module", giving (\(Module it) -> pointer it) $ loadModule cu <$> host)
  , ("unload_module", doing $ unloadModule cu <$> loaded)
  , ("find_kernel", giving (\(Kernel it) -> pointer it) $ findKernel cu <$> loaded <*> given "name" string)
  , ( "launch"
    , doing $
        launch cu <$> given "kernel" (handle Kernel) <*> given "grid" dim <*> given "block" dim
          <*> number "shared" <*> stream <*> given "arguments" (list argument)
    )
  , ("synchronize", doing $ pure (synchronize cu))
  ]

ordering :: Driver -> [(ByteString, Verb)]
ordering cu =
  [ ("create_stream", giving (\(Stream it) -> pointer it) $ pure (createStream cu))
  , ("destroy_stream", doing $ destroyStream cu <$> stream)
  , ("synchronize_stream", doing $ synchronizeStream cu <$> stream)
  , ("create_event", giving (\(Event it) -> pointer it) $ pure (createEvent cu))
  , ("record_event", doing $ recordEvent cu <$> event "event" <*> stream)
  , ("wait_event", doing $ waitEvent cu <$> event "event" <*> stream)
  , ("query_event", doing $ queryEvent cu <$> event "event")
  , ("synchronize_event", doing $ synchronizeEvent cu <$> event "event")
  , ("destroy_event", doing $ destroyEvent cu <$> event "event")
  , ("elapsed", giving (toJSON . float2Double) $ milliseconds cu <$> event "start" <*> event "end")
  , ("create_context", givingContext . onOrdinal cu $ pure (createContext cu))
  , ("destroy_context", doing $ destroyContext cu <$> context)
  , ("push_context", doing $ pushContext cu <$> context)
  , ("pop_context", givingContext $ pure (popContext cu))
  , ("current_context", givingContext $ pure (currentContext cu))
  ]
  where
    event name = given name (handle Event)
    context = given "context" (handle Context)
    givingContext = giving (\(Context it) -> pointer it)

textures :: Driver -> [(ByteString, Verb)]
textures cu =
  [ ( "create_array"
    , giving pointer $
        create <$> layout (key "memory" bytes) <*> layout shape <*> layout arrayFlags <*> layout (key "levels" whole)
    )
  , ("find_level", giving (\(Array it) -> pointer it) $ findLevel cu <$> mipmap <*> number "level")
  , ("upload_array", doing $ uploadArray cu <$> array <*> layout shape <*> rows)
  , ("download_array", doing $ downloadArray cu <$> array <*> layout shape <*> rows)
  , ("destroy_array", doing $ destroyArray cu <$> array)
  , ("destroy_mipmap", doing $ destroyMipmap cu <$> mipmap)
  , ("create_texture", giving (\(Texture it) -> integer it) . sampled $ pure (createTexture cu))
  , ("create_surface", giving (\(Surface it) -> integer it) $ createSurface cu <$> array)
  , ("destroy_texture", doing $ destroyTexture cu . Texture <$> number "texture")
  , ("destroy_surface", doing $ destroySurface cu . Surface <$> number "surface")
  , ("bind_reference", doing . sampled $ bindReference cu <$> loaded <*> given "name" string)
  ]
  where
    layout :: Reader a -> Given a
    layout = given "layout"
    array = given "array" (handle Array)
    mipmap = given "mipmap" (handle Mipmap)
    rows = Rows <$> host <*> layout (key "pitch" whole)
    sampled function = function <*> layout shape <*> Given (const resource) <*> layout sampler
    create :: ByteString -> Shape -> [ArrayFlag] -> CUInt -> IO (Ptr ())
    create "mipmapped" texels flags levels = (\(Mipmap it) -> it) <$> createMipmap cu texels flags levels
    create _ texels flags _ = (\(Array it) -> it) <$> createArray cu texels flags
