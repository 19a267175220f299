publish(ARGV[3], ARGV[4])
