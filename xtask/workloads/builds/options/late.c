// What only the code generator can object to.
void discouraged(void) __attribute__((warning("think again")));
void forbidden(void) __attribute__((error("never")));

#ifdef SILENT
#pragma clang diagnostic ignored "-Wattribute-warning"
#endif

void late(int x) {
    discouraged();
#ifdef CALL
    if (x) forbidden();
#endif
#ifdef ASSEMBLER_WARNING
    __asm__(".warning \"beware\"");
#endif
#ifdef ASSEMBLY
    __asm__("nonsense");
#endif
}
