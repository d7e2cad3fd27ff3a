#include <glib.h>
#include <math.h>
#include <stdio.h>
