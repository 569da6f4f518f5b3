import HubCore
import Signals
import Templates

// The index of triggers: one channel for each entity, topic and type of event that any of them hears.
extension Engine {
    /// The entities whose changes any trigger hears.
    var watched: [EntityID] { Array(changes.keys) }

    func changes(of entity: Entity) -> Channel<Entity.Change> {
        channel(in: &changes, entity.id) {
            entity.remember()
            entity.observeOnceSettled { [self, channel = $0] in
                channel.queue($0)
                triggerQueue.runSoon()
            }
        }
    }

    /// The hub subscribes for as long as a section has a trigger on the filter, so that a step that waits misses nothing.
    func messages(on filter: String, for section: Context) -> Channel<Message> {
        var entry = messages[filter] ?? subscribe(to: filter)
        entry.users += 1
        messages[filter] = entry
        section.onClose { [self] in
            messages[filter]?.users -= 1
            // The subscription is cancelled only later, since the section that replaces this one often has the same
            // trigger.
            hub.later(about: filter) { [self] in
                if messages[filter]?.users == 0 { messages.removeValue(forKey: filter)?.subscription.cancel() }
            }
        }
        return entry.channel
    }

    private func subscribe(to filter: String) -> (channel: Channel<Message>, subscription: Subscription, users: Int) {
        let channel = Channel<Message>()
        let signals = "\(hub.topics.prefix)/signals/"
        let wantsSignals = filter.begins(with: signals)
        let subscription = hub.broker.subscribe(filter) { [hub] message in
            guard !message.isRetained, !hub.cause.isOldNews, message.topic.begins(with: signals) == wantsSignals
            else { return }
            // A signal is raw, so it is doubtful: it also comes when a gateway returns, with the car parked all along.
            if wantsSignals { hub.cause.isDoubtful = true }
            channel.tell(message)
        }
        return (channel, subscription, 0)
    }

    var eventTypeCount: Int { events.count }

    func events(of type: String) -> Channel<Value> {
        channel(in: &events, type) { channel in
            if type == "state_changed" {
                hub.entities.observe { [self] in if $1.isNews { channel.tell(stateChange($0, $1)) } }
            }
            if type == TagScanned.eventType { tell(channel, of: TagScanned.self, named: type) }
            if type.hasPrefix("esphome.") || type.hasPrefix("shelly.") {
                tell(channel, of: DeviceEvent.self, named: type)
            }
            if type == "call_service" {
                hub.commands.observe { [self] in fire(event: type, data: Self.serviceCall($0, $1, $2)) }
            }
        }
    }

    func channel<Content: Signal, News>(for type: Content.Type, news: @escaping (Content, Substring) -> News)
        -> Channel<News>
    {
        let channel = Channel<News>()
        hub.signals.on(type, about: "+") { channel.tell(news($0, $1)) }
        return channel
    }

    /// Passes on the signals that are events of one type.
    private func tell<Content: EventSignal>(_ channel: Channel<Value>, of kind: Content.Type, named type: String) {
        hub.signals.on(kind, about: "+") { [hub] (signal: Content) in
            hub.cause.provenance = hub.commands.provenance
            if signal.eventType == type { channel.tell(signal.eventData) }
        }
    }

    private func stateChange(_ entity: Entity, _ change: Entity.Change) -> Value {
        [
            "entity_id": "\(entity.id)", "old_state": .state(world.state(of: entity, change.old)),
            "new_state": .state(world.state(of: entity, change.new)),
        ]
    }

    private static func serviceCall(_ action: String, _ command: Command, _ entity: Entity?) -> Value {
        var data = command.data
        data["entity_id"] = entity.map { "\($0.id)" }
        data["code"] = nil
        return [
            "domain": Value(EntityID(action)?.domain.word), "service": Value(EntityID(action)?.name),
            "service_data": Value(.object(data)),
        ]
    }

    func fire(event type: String, data: @autoclosure () -> Value) {
        for observer in eventObservers { observer(type, data) }
        guard let channel = events[type] else { return }
        // An event must not overtake the changes that came before it.
        hub.entities.settle()
        channel.queue(data())
        triggerQueue.runSoon()
    }

    private func channel<Key, News>(in index: inout [Key: Channel<News>], _ key: Key, connect: (Channel<News>) -> Void)
        -> Channel<News>
    {
        if let known = index[key] { return known }
        let channel = Channel<News>()
        index[key] = channel
        connect(channel)
        return channel
    }
}
