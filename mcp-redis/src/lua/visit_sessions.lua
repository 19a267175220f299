-- For each name, version and lifetime: no fields if the session has ended, its version alone if
-- that is the visitor's, or else all. A lifetime of 0 leaves the expiry alone.
local now, found = now_millis(), {}
for at = 3, #ARGV, 3 do
  local name, known, lifetime = ARGV[at], ARGV[at + 1], tonumber(ARGV[at + 2])
  local version = redis.call('HGET', session(name), 'version')
  if version and lifetime > 0 then
    keep_until(name, now + lifetime)
  end
  found[#found + 1] = version == known and { 'version', version } or redis.call('HGETALL', session(name))
end
return found
