return redis.call('HGET', key('task:' .. ARGV[3]), 'record')
