// GNUstep expects this header of its own runtime.
#include <Block.h>
