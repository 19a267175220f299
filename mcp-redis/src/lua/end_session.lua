end_session(ARGV[3])
