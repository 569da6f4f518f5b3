// A library that few houses use is loaded at its first use. Linked, it and all that it needs would take memory in each.
//
// HUBD_ON_DEMAND(hubd_x, "libx.so.1", FUNCTIONS) declares the struct hubd_x, with a pointer for each function that the
// macro FUNCTIONS lists, and hubd_x_load(), which fills one. Check its `is_loaded` before the first call.
#pragma once
#include <dlfcn.h>
#include <stdbool.h>

#define HUBD_POINTER(name) __typeof__(name) *name;
#define HUBD_BIND(name) && (table.name = dlsym(library, #name))
#define HUBD_ON_DEMAND(type, file, FUNCTIONS) \
    typedef struct { bool is_loaded; FUNCTIONS(HUBD_POINTER) } type; \
    static inline type type##_load(void) { \
        type table = {0}; \
        void *library = dlopen(file, RTLD_LAZY); \
        table.is_loaded = library FUNCTIONS(HUBD_BIND); \
        return table; \
    }
