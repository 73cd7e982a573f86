#include "core/packed_cloud.h"
