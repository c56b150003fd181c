{-# LANGUAGE OverloadedStrings #-}

-- | The adapter's side of docs/binding-protocol.md. The main thread is a bound one, and makes every call.
module Main (main) where

import Control.Exception (SomeException, catch, displayException, fromException, throwIO)
import Control.Monad (when)
import Data.Aeson (Value (Null, String), decodeStrict, encode, object, toJSON, (.=))
import Data.Aeson.Types (Pair)
import Data.ByteString.Char8 (ByteString)
import qualified Data.ByteString.Char8 as Bytes
import Data.ByteString.Lazy (toStrict)
import Data.Maybe (fromMaybe, isNothing)
import Data.Version (showVersion)
import System.Environment (lookupEnv)
import System.Exit (die)
import System.Info (fullCompilerVersion)

import Adapter.Process
import Adapter.Read
import Adapter.Verbs
import Cuda.Call
import Cuda.Driver (errorName)

main :: IO ()
main = do
  started <- lookupEnv "LOCKSTEP_MEMORY"
  when (isNothing started) $
    die "This is an adapter, which Lockstep starts. Try: lockstep run 'runtime/*' --binding haskell"
  cu <- openDriver . fromMaybe "libcuda.so.1" =<< lookupEnv "LOCKSTEP_LIBCUDA"
  memory <- newMemory
  bound <- newVerbs cu
  let verbs = bound ++ [("probe", const probing), ("threads", const threads)]
      probing json = toJSON . toInteger <$> (probe =<< key "request" bytes json)
      threads json = toJSON <$> (together . map (mapM answered) =<< key "calls" (list (list pure)) json)
      answered = answer cu memory verbs
  sendJson $
    object
      [ ("kind", String "ready")
      , "protocol" .= (1 :: Int)
      , ("role", String "binding")
      , ("name", String "haskell")
      , "version" .= showVersion fullCompilerVersion
      , "verbs" .= ("fork" : map (Bytes.unpack . fst) verbs)
      , "features" .= [String "load_log"]
      ]
  serve answered

sendJson :: Value -> IO ()
sendJson = send . toStrict . encode

serve :: (Value -> IO Value) -> IO ()
serve answered = receive >>= maybe (pure ()) (maybe (die "a call is not JSON") respond . decodeStrict)
  where
    respond json = do
      kind <- key "kind" bytes json
      if kind == "fork"
        then forkInto (continue (replyTo json "done" []))
        else continue =<< answered json
    continue reply = sendJson reply >> serve answered

replyTo :: Value -> String -> [Pair] -> Value
replyTo json kind members = object (("kind" .= kind) : [("id", it) | Just it <- [optional "id" json]] ++ members)

answer :: Driver -> Memory -> [(ByteString, Verb)] -> Value -> IO Value
answer cu memory verbs json = (replyTo json "done" . valued <$> perform) `catch` failed
  where
    perform = do
      kind <- key "kind" bytes json
      start <- follow memory =<< maybe (pure 0) whole (optional "size" json)
      case lookup kind verbs of
        Just verb -> verb start json
        Nothing -> throwIO (Unsupported ("there is no verb " ++ Bytes.unpack kind))
    valued Null = []
    valued value = [("value", value)]
    saying kind message = pure (replyTo json kind ["message" .= (message :: String)])
    failed :: SomeException -> IO Value
    failed failure
      | Just (Failed code driverLog) <- fromException failure = replyTo json "refused" <$> refusal cu code driverLog
      | Just (MissingSymbol symbol) <- fromException failure = saying "unsupported" ("the driver has no " ++ symbol)
      | Just (Unsupported message) <- fromException failure = saying "unsupported" message
      | otherwise = saying "error" (displayException failure)

refusal :: Driver -> Int -> String -> IO [Pair]
refusal cu code driverLog = do
  name <- errorName cu (fromIntegral code) `catch` unnamed
  pure $
    ("code" .= code) : [it .= said | (it, said@(_ : _)) <- [("name", name), ("log", driverLog)]]
  where
    unnamed :: CudaError -> IO String
    unnamed _ = pure ""
