/* The compiler's small helpers have no names by which function-order could list them. Left among the functions that
   are never run, each would bring 64 KiB of those into memory. */
SECTIONS { .text.helpers : { *(.text..L* .text.objectdestroy* .text.__swift_*) } } INSERT BEFORE .text;
