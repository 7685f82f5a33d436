# A pass that PLANISH_FLAGS names at the link runs once, on a module with the bodies of all the files.
write_project
planish-cc -O2 -flto -c main.c answer.c twice.c
llvm-ar-22 qcs library.a twice.o
PLANISH_FLAGS='-passes=verify,default -print-after=verify' link program main.o answer.o library.a 2>module
prints 42 ./program
prints 1 grep -c 'IR Dump After' module
prints 3 grep -cE '^define .*@(main|answer|twice)\(' module
