# Lay this over any config to let rewind-bench choose the quickest reset that works on this host.
runner:
  client:
    config:
      rollback_strategy: auto
