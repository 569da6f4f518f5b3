/// A hub as a command sees it from another machine, through the broker.
public struct DistantHub {
    private let settings: BrokerSettings

    /// The names of its topics.
    public var topics: Topics { Topics(prefix: settings.prefix) }

    /// Reads `url`, `prefix` and the login, as under the key `mqtt`.
    public init(_ config: Config) { settings = BrokerSettings(config, otherwise: nil) }

    /// Sends a request and returns the entity's reply. The payload is made only once the broker is reached.
    public func ask(_ entity: EntityID, on topic: String, _ payload: () -> String) throws -> JSON {
        do {
            let connection = try Connection(settings.login, clientID: nil, will: nil)
            defer { connection.close() }
            connection.request(
                .subscribe(.init(filter: topics.of(entity, "reply"), identifier: 1, keepsRetainFlag: false)))
            // The request goes at QoS 0, so that no broker keeps it for later.
            var request = Message(topic, payload().utf8)
            request.extras.correlation = OS.randomBytes(16)
            connection.send(request)
            let deadline = ContinuousClock.now + .seconds(10)
            while ContinuousClock.now < deadline {
                for case .message(let reply, _) in try connection.wait()
                where reply.extras.correlation == request.extras.correlation {
                    return try reply.json()
                }
            }
        } catch {
            throw Reply.refused("no_broker", "Cannot use the broker at \(settings.login.address): \(error).")
        }
        throw Reply.refused(
            "no_answer", "No hub answered for \(entity). Check the name, the prefix and the account's role.")
    }
}
