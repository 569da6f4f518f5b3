// This file subscribes to topics, and answers those who send commands.
extension Hub {
    @discardableResult
    func subscribe(
        _ filter: String, upTo mostBytes: Int = Limit.payloadBytes, startingWithLast: Bool = true,
        _ handler: @escaping Bus.Handler,
        ifUnreadable: ((Message) -> Void)? = nil
    ) -> Subscription {
        bus.subscribe(filter, startingWithLast: startingWithLast) { message in
            do {
                try message.checkSize(against: mostBytes)
                try handler(message)
            } catch {
                ifUnreadable?(message)
                throw error
            }
        }
    }

    @discardableResult
    func subscribeToCommands(
        _ filter: String, answeringAs entity: @escaping (String) -> EntityID, _ handler: @escaping (Message) -> Reply
    ) -> Subscription {
        bus.subscribe(filter) { [unowned self] message in
            // An empty payload is someone clearing the topic.
            guard !message.payload.isEmpty, claims.carriesCommands(topic: message.topic) else { return }
            guard !message.isRetained else {
                sendToBroker(Message(message.topic, [], retained: true))
                let advice = "Send commands without the retain flag"
                answer(message, as: entity(message.topic), .refused("retained", "\(advice)."))
                throw Failure("it was retained, so it may be old. \(advice)")
            }
            try message.checkSize(against: Limit.payloadBytes)
            answer(message, as: entity(message.topic), handler(message))
        }
    }

    private func answer(_ request: Message, as entity: EntityID, _ reply: Reply) {
        var answer = Message(topics.of(entity, "reply"), reply.json.text.utf8)
        answer.extras.correlation = request.extras.correlation
        publish(answer)
        switch request.extras.replyRoute {
        case .handler(let handler): handler(reply)
        case .topic(let topic):
            // A stranger picks this topic, and must not get the hub to write to a device or to its own topics.
            guard Topics.isPublishable(topic), !topics.isHubsOwn(topic), !topics.isCommand(topic),
                !claims.isClaimed(topic),
                !bus.isWatched(topic), accounts?.isDevices(topic) != true
            else { return }
            answer = Message(topic, answer.payload)
            answer.extras.correlation = request.extras.correlation
            sendToBroker(answer)
        case nil: break
        }
    }
}

extension Message {
    fileprivate func checkSize(against mostBytes: Int) throws(Failure) {
        if payload.count > mostBytes { throw Failure("it is over \(mostBytes / 1024) KiB") }
    }
}
