sources = files('allocator.c', 'bytes.c', 'libc_allocator.c', 'map.c', 'text.c')
