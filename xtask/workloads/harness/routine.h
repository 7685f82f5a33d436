/* Starts the definition of a routine in C or C++. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define ROUTINE(name) extern "C" uint64_t routine_##name(const uint32_t *data, size_t count)
#else
#define ROUTINE(name) uint64_t routine_##name(const uint32_t *data, size_t count)
#endif
