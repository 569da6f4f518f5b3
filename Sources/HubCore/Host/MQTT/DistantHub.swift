/// A hub as a command sees it through the broker.
package struct DistantHub {
    private let settings: BrokerSettings

    package init(_ settings: BrokerSettings) { self.settings = settings }

    /// Sends a message to a door's PIN topic and returns the reply. It is made only once the broker is reached.
    package func ask(door: String, _ payload: () -> String) throws -> JSON {
        let topics = Topics(prefix: settings.prefix)
        do {
            let connection = try Connection(settings.login, clientID: nil, will: nil)
            defer { connection.close() }
            connection.subscribe(topics.of(EntityID(.cover, door), "reply"), identifier: 1, keepingRetainFlag: false)
            // QoS 0, so that no broker keeps it for later.
            var request = Message(topics.pin(door), payload().utf8)
            request.correlation = systemRandomBytes(16)
            connection.send(request)
            let deadline = ContinuousClock.now + .seconds(10)
            while ContinuousClock.now < deadline {
                for case .message(let reply, _) in try connection.wait() where reply.correlation == request.correlation
                {
                    return try reply.json()
                }
            }
        } catch {
            throw Reply.refused("no_broker", "Cannot use the broker at \(settings.login.address): \(error).")
        }
        throw Reply.refused(
            "no_answer", "No hub answered for the door \(door). Check the name, the prefix and the account's role.")
    }
}
