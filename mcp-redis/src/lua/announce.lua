-- The count tells a session's new stream whether it has missed anything.
redis.call('INCR', key('changes'))
publish('changes', ARGV[3])
