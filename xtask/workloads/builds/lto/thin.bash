# -flto=thin sees the whole program too, also beside files that were compiled with -flto.
write_project
planish-cc -O2 -flto=thin -c main.c answer.c
planish-cc -O2 -flto -c twice.c
link program -flto=thin main.o answer.o twice.o
prints 42 ./program
lacks ' (answer|twice)$' nm program
