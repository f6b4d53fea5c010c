"""Environment for the processes that search and embed."""

ALLOCATOR_SETTINGS = {
    # By default glibc returns a large owner's arrays to the kernel after each search, and the next search pays a
    # page fault for every 4 KB of them.
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(48 << 20),
    # Those two hold only for the first arena. The other threads' arenas are unmapped whenever they are empty.
    "MALLOC_ARENA_MAX": "1",
    # Huge pages, from glibc 2.35 on. Each run of the model reads all of its weights.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}
