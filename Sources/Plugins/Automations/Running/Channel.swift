/// The listeners for one entity, topic or event.
final class Channel<News> {
    private var listeners: [(watch: Watch, hear: (News) throws -> Void)] = []
    private var sortedAtReload = 0

    func listen(for watch: Watch, _ hear: @escaping (News) throws -> Void) {
        listeners.append((watch, hear))
        watch.onCancel { [self] in listeners.removeAll { $0.watch === watch } }
    }

    /// Tests the triggers that listen, after any that are waiting for their test.
    func tell(_ news: News) {
        queue(news)
        listeners.first?.watch.engine.triggerQueue.run()
    }

    /// Like `tell`, but the triggers are tested only once the current step or handler is over.
    func queue(_ news: News) {
        if let reloads = listeners.first?.watch.engine.reloads, exchange(&sortedAtReload, with: reloads) != reloads {
            listeners.sort { $0.watch.position() < $1.watch.position() }
        }
        listeners.first?.watch.engine.triggerQueue.add(
            listeners.map { watch, hear in
                { do { if watch.isActive { try hear(news) } } catch { watch.complain(error) } }
            })
    }
}
