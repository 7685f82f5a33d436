# The ways in which builds write the link: from sources, with no level, with odd paths and with a response file.
write_project
link at-once main.c answer.c twice.c
prints 42 ./at-once

mkdir 'odd folder'
compile 'odd folder/it’s, "twice".c' "$(cat twice.c)"
planish-cc -O2 -flto -c main.c answer.c
printf '%s\n' main.o answer.o "'odd folder/it’s, \"twice\".o'" >objects
planish-cc -flto -fuse-ld="$LINKER" @objects -o 'odd folder/a program'
is_planishs 'odd folder/a program'
prints 42 'odd folder/a program'
lacks ' twice$' nm 'odd folder/a program'
