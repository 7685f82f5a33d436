# A signal in the midst of optimizing leaves no temporary file. A plugin holds the link at that point.
write_project
planish-cc -O2 -flto -c main.c answer.c twice.c
echo 'int creat(const char *, int), sleep(int);
    __attribute__((constructor)) static void stall(void) { creat(MARK, 0600); sleep(60); }' >stall.c
gcc -shared -fPIC -DMARK="\"$PWD/stalled\"" stall.c -o stall.so

# Each link gets a process group, as in a terminal.
set -m
for signal in INT TERM; do
    rm -f stalled
    before=$(ls -A)
    PLANISH_FLAGS="-load $PWD/stall.so" planish-cc -O2 -flto -fuse-ld="$LINKER" main.o answer.o twice.o -o program 2>/dev/null &
    until [[ -e stalled ]]; do
        kill -0 $! || fail "the link ended before it loaded the plugin"
        sleep 0.02
    done
    kill -$signal -- -$!
    ! wait $! 2>/dev/null || fail "the link succeeded after SIG$signal"
    while kill -0 -- -$! 2>/dev/null; do sleep 0.02; done
    prints '' ls -A "$TMPDIR"
    # The linker opens its result before it reads any input, and only lld removes that.
    prints "$before" ls -A --ignore=stalled --ignore=program
done
