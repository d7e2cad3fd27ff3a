scene_devices_sources = files(
  'sts-devices-view.c',
  'sts-exchange-drawing.c',
  'sts-placement-drawing.c',
)
