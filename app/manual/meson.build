manual_sources = files('sts-completion.c', 'sts-man-page.c')
