import Glibc

/// A lock for state that cannot move into a `Mutex`, such as a C library's handle and what its callbacks write.
final class Lock {
    private let mutex = UnsafeMutablePointer<pthread_mutex_t>.allocate(capacity: 1)

    init() { pthread_mutex_init(mutex, nil) }

    deinit { mutex.deallocate() }

    func hold<Value, Thrown>(_ work: () throws(Thrown) -> Value) throws(Thrown) -> Value {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        return try work()
    }
}
