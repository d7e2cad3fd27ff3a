ops_sources += files('sts-ops-comm.c', 'sts-ops-ranks.c')
