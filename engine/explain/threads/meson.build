explain_threads_sources = files('sts-launch-step.c', 'sts-thread-map.c', 'sts-thread-words.c')
