//== two-writes
int shared;
void first(void) { shared = 1; }
void second(void) { shared = 2; }
int main(void) { race(first, second); }
//== read-of-a-static
static long shared;
static void first(void) { shared = HIDE(1); }
static void second(void) { printf("%ld\n", shared); }
int main(void) { race(first, second); }
//== counter-in-a-loop
unsigned counter;
void count(void) { for (int i = HIDE(100); i > 0; i--) counter += i; }
int main(void) { race(count, count); }
//== vector-loop
int table[64];
void fill(void) { for (int i = 0, n = HIDE(64); i < n; i++) table[i] = i; }
void peek(void) { printf("%d\n", table[HIDE(33)]); }
int main(void) { race(fill, peek); }
//== neighbouring-bit-fields
struct { unsigned low : 4, high : 4; } flags;
void first(void) { flags.low = 1; }
void second(void) { flags.high = 1; }
int main(void) { race(first, second); }
//== different-locks
pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
int balance;
static void add(int lock) {
    pthread_mutex_lock(&locks[lock]);
    balance++;
    pthread_mutex_unlock(&locks[lock]);
}
void first(void) { add(0); }
void second(void) { add(1); }
int main(void) { race(first, second); }
//== relaxed-flag
int data, is_ready;
void publish(void) { data = 7, __atomic_store_n(&is_ready, 1, __ATOMIC_RELAXED); }
void consume(void) { if (__atomic_load_n(&is_ready, __ATOMIC_RELAXED)) printf("%d\n", data); }
int main(void) { race(publish, consume); }
//== copy-of-a-structure
struct record { long words[6]; } original, copy;
void change(void) { original.words[4] = 1; }
void take(void) { copy = original; }
int main(void) { race(change, take); }
//== free-while-in-use
int *shared;
void use(void) { *shared = 1; }
void release(void) { free(shared); }
int main(void) { shared = malloc(4), race(use, release); }
//== order-of-locks
pthread_mutex_t a = PTHREAD_MUTEX_INITIALIZER, b = PTHREAD_MUTEX_INITIALIZER;
static void both(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer), pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner), pthread_mutex_unlock(outer);
}
int main(void) { both(&a, &b), both(&b, &a); }
//== clean-conditional-accesses
int shared, table[32];
char is_mine[32] = {1, 1, 1, 1};
void owner(void) { shared = 1, table[20] = 1; }
void bystander(void) {
    int is_owner = HIDE(0), total = 0;
    for (int i = 0; i < 32; i++) if (is_mine[i]) total += table[i]++;
    printf("%d\n", total + (is_owner ? shared : 0));
}
int main(void) { race(owner, bystander); }
//== clean-neighbouring-fields
struct { char a, b, c, d; } bytes;
void first(void) { bytes.c = 1; }
void second(void) { bytes.a++, bytes.b++, bytes.d++; }
int main(void) { race(first, second); }
