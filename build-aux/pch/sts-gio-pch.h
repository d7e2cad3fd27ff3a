#include <gio/gio.h>
#include <math.h>
#include <stdio.h>
