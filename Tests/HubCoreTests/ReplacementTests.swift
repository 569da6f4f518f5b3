import HubCore
import HubTesting
import Testing

/// Logs its setting `word` for each message, by each of the ways to subscribe.
private final class Echo: ReplaceablePlugin {
    static let key = "echo"

    init(_ config: Config, hub: Context) {
        let word = config.value("word", .text)
        hub.subscribe("plain") { _ in hub.log(word) }
        hub.broker.subscribeToList("list") { _ in hub.log(word) }
        hub.broker.takeSecretCommands(on: "secret", for: hub.declare(.switch)) { _ in
            hub.log(word)
            return .ok
        }
    }
}

@Suite struct ReplacementTests {
    @Test(arguments: ["plain", "list", "secret"])
    func aReplacedInstanceHearsNothingMore(on topic: String) throws {
        let hub = try TestHub("echo: {a: {word: old}}", plugins: [Echo.self])
        #expect(try hub.reload(configuration: "echo: {a: {word: new}}"))
        hub.receive(topic, "1")
        #expect(hub.log.filter(["old", "new"].contains) == ["new"])
    }
}
