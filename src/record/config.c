#include "record/config.h"

struct luge_config luge_config;
