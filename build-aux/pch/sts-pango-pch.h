#include <math.h>
#include <pango/pangocairo.h>
