-- Every script begins with this, and has its own arguments from ARGV[3] on.
local KEYS_BEGIN, CHANNELS_BEGIN = ARGV[1], ARGV[2]

local function key(name)
  return KEYS_BEGIN .. name
end

local function publish(channel, message)
  redis.call('PUBLISH', CHANNELS_BEGIN .. channel, message)
end

-- Only the engine's clock is used, so those of the replicas need not agree.
local function now_micros()
  local time = redis.call('TIME')
  return time[1] * 1e6 + time[2]
end

local function now_millis()
  return math.floor(now_micros() / 1000)
end

-- Lua would write a large number with an exponent.
local function digits(number)
  return string.format('%.0f', number)
end

