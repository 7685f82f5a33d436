// What only the code generator can object to.
void discouraged(void) __attribute__((warning("think again")));
void forbidden(void) __attribute__((error("never")));

void late(int x) {
    discouraged();
#ifdef CALL
    if (x) forbidden();
#endif
#ifdef ASSEMBLY
    __asm__("nonsense");
#endif
}
