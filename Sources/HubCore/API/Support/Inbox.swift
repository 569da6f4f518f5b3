import CLinux
import Glibc
import Synchronization

/// Where threads leave things for the loop. Its descriptor is readable while something waits.
///
///     hub.io?.watch(inbox.descriptor) { for item in inbox.takeAll() { handle(item) } }
public final class Inbox<Item: Sendable>: Sendable {
    public let descriptor = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))
    private let items = Mutex<[Item]>([])

    public init() {}

    deinit { close(descriptor) }

    /// Leaves an item for the loop. Any thread may call this.
    public func post(_ item: Item) {
        items.withLock { $0.append(item) }
        eventfd_write(descriptor, 1)
    }

    /// Removes and returns all waiting items, oldest first.
    public func takeAll() -> [Item] {
        var count: eventfd_t = 0
        eventfd_read(descriptor, &count)
        return items.withLock { exchange(&$0, with: []) }
    }
}
