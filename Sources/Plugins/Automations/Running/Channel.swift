/// The listeners for one entity, topic or event.
final class Channel<News> {
    private struct Listener {
        let watch: Watch
        let triggerIndex: Int
        let hear: (News) throws -> Void
    }

    private var listeners: [Listener] = []
    private var sortedAtReload = 0

    var listenerCount: Int { listeners.count }

    func listen(for watch: Watch, _ hear: @escaping (News) throws -> Void) {
        listeners.append(Listener(watch: watch, triggerIndex: watch.triggerIndex, hear: hear))
        // An entity joins a room after the triggers that name it have begun to listen.
        if watch.isPart { sortedAtReload = -1 }
        watch.onCancel { [self] in listeners.removeAll { $0.watch === watch } }
    }

    /// Tests the triggers that listen, after any that are waiting for their test.
    func tell(_ news: News) {
        queue(news)
        listeners.first?.watch.engine.triggerQueue.run()
    }

    /// Like `tell`, but the triggers are tested only once the current step or handler is over.
    func queue(_ news: News) {
        guard let engine = listeners.first?.watch.engine else { return }
        if exchange(&sortedAtReload, with: engine.reloads) != engine.reloads {
            listeners.sort { ($0.watch.position(), $0.triggerIndex) < ($1.watch.position(), $1.triggerIndex) }
        }
        engine.triggerQueue.add { [listeners] index in
            guard index < listeners.count else { return false }
            let listener = listeners[index]
            // A trigger is tested between the steps of any run, and sees what its own automation may.
            engine.world.hidingSecrets(listener.watch.hidesSecrets) {
                do { if listener.watch.isActive { try listener.hear(news) } } catch { listener.watch.complain(error) }
            }
            return true
        }
    }
}
