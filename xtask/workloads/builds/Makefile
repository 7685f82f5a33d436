# A program from the C files that SOURCES names, by make's own rules.
vpath %.c $(sort $(dir $(SOURCES)))
objects = $(notdir $(SOURCES:.c=.o))
CFLAGS += -O2 -MD

program: $(objects)
	$(CC) $(LDFLAGS) $^ -lm -o $@

.PHONY: inputs
inputs: $(objects)

-include $(objects:.o=.d)
