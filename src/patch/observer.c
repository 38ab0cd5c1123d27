#include "patch/observer.h"

const struct luge_observer *_Atomic luge_observer;
