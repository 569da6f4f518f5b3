/// What an entity knows of its own topics.
struct EntityOutlet {
    var stateTopic = ""
    var hasPublishedAttributes = false
    /// The bus's newest filter at the time when none matched the state's topic. Most states go only to the broker.
    fileprivate var unheardAt: Int?
}

// An entity's retained messages. They are made from the entity whenever they are needed, so nothing keeps a copy.
extension Entity {
    var retainedMessages: [Message] {
        guard presence == .shown else { return [] }
        return (outlet.hasPublishedAttributes ? [attributesMessage] : []) + (state.isEmpty ? [] : [stateMessage])
    }

    func publishState() {
        let message = stateMessage
        let newestFilter = runtime.bus.lastIdentifier
        if outlet.unheardAt != newestFilter {
            let isHeard = runtime.bus.enqueueAsLive(message)
            guard !runtime.claims.staysInside(message.topic) else { return }
            if !isHeard { outlet.unheardAt = newestFilter }
        }
        runtime.sendToBroker(message)
    }

    func publishAttributes() {
        outlet.hasPublishedAttributes = true
        runtime.publishOnce(attributesMessage)
    }

    private var stateMessage: Message { Message(outlet.stateTopic, shown(state).withBytes(Array.init), retained: true) }

    private var attributesMessage: Message {
        var payload: [UInt8] = []
        payload.reserveCapacity(32 * attributes.count)
        shown(attributes).write(to: &payload)
        return Message(runtime.topics.of(id, "attributes"), payload, retained: true)
    }
}
