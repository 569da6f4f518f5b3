import BuiltInPlugins
import FoundationEssentials
import Services
import Templates
@_private(sourceFile: "Web.swift") import WebPlugin

@testable import HomeAssistantAPIPlugin
@testable import HubCore
@testable import WebServer

/// Home Assistant's API without its listener, whose closure would keep these parts out of reach.
private final class BareAPI: Plugin {
    static let key = "bare_api"
    static let layout = Layout.single
    static let help = Help("Home Assistant's API, for the fuzzer.")

    let sessions: HomeAssistantAPIPlugin.Sessions
    let routes: Routes

    init(_ config: Config, hub: Context) {
        let house = House(engine: hub.services.extensions(AutomationEngineSource.self)[0].make(hub), hub: hub)
        sessions = HomeAssistantAPIPlugin.Sessions(house: house)
        routes = Routes(house: house, sessions: sessions)
    }
}

/// The hub of `served.yaml`, in virtual time and so without a port, with the secrets that let a request in.
private final class ServedHub {
    /// The hub is replaced after so many inputs, since they lock it, fill it and take its tokens back.
    private static let lifetime = 1000
    private nonisolated(unsafe) static var present: ServedHub?
    /// This zeroed memory stands for libmicrohttpd's handles. The library refuses to act on one without a connection.
    nonisolated(unsafe) static let noConnection = {
        let memory = UnsafeMutableRawPointer.allocate(byteCount: 4096, alignment: 16)
        return OpaquePointer(memory.initializeMemory(as: UInt8.self, repeating: 0, count: 4096))
    }()

    let virtual: VirtualHub
    private(set) var secrets: [String: String] = [:]
    private var uses = 0

    var runtime: Hub { virtual.hub! }

    static func use(_ work: (ServedHub) -> Void) {
        if present?.uses ?? lifetime >= lifetime { present = try! ServedHub() }
        let hub = present!
        hub.uses += 1
        work(hub)
        hub.virtual.advance(to: hub.virtual.uptime + .seconds(1))
    }

    private init() throws {
        let text = try String(contentsOfFile: "Tests/Fuzz/served.yaml", encoding: .utf8) + "bare_api: {}"
        virtual = try VirtualHub(
            Setup(path: "\(Scratch.folder)/hubd.yaml", text: text, plugins: builtInPlugins + [BareAPI.self]),
            at: fuzzersNow, log: { _, _ in }, output: { _, _ in })
        try virtual.start()
        for (topic, payload) in [("reed", "closed"), ("plug", "1"), ("plug", "2")] {
            virtual.receive(topic, Array(payload.utf8), retained: false)
            virtual.advance(to: virtual.uptime + .seconds(1))
        }
        for (word, limit) in [("TOKEN", "--master"), ("LIMITED", "--room=Hall")] {
            secrets[word] = type(["token", "add", word.lowercased(), limit])!.details["token"]!.string!
        }
        let login = "POST /api/login\nhost:localhost\ncontent-type:application/json\n\n{\"secret\":\"plum-tree-1\"}"
        let cookie = serve(Array(login.utf8)).responseOrSuspend()!.headers["Set-Cookie"]!
        secrets["COOKIE"] = String(cookie.drop { $0 != "=" }.dropFirst().prefix { $0 != ";" })
    }

    func plugin<Kind>(_: Kind.Type) -> Kind { runtime.sections!.plugins.compactMap { $0 as? Kind }[0] }

    /// Sends words to the hub as the command line would. No command's own code runs, since that may touch anything.
    func type(_ words: [String]) -> Reply? {
        let fitting = subcommands.filter { words.starts(with: $0.words) }
        guard let command = fitting.max(by: { $0.words.count < $1.words.count }),
            let arguments = try? Arguments(Array(words.dropFirst(command.words.count)), for: command)
        else { return nil }
        return virtual.control(arguments)
    }

    @discardableResult
    func serve(_ bytes: [UInt8]) -> Exchange {
        let exchange = Exchange(request(bytes), connection: Self.noConnection, proxiedClient: nil)
        runtime.turn { plugin(Web.self).serve(exchange) }
        exchange.end()
        return exchange
    }

    /// Reads a request as libmicrohttpd hands it over: `METHOD PATH?QUERY`, headers, an empty line and the body.
    func request(_ bytes: [UInt8]) -> WebRequest {
        func pairs(_ items: some Sequence<Substring>, around mark: Character) -> [String: String] {
            Dictionary(items.map { (String($0.prefix { $0 != mark }), String($0.drop { $0 != mark }.dropFirst())) }) {
                $1
            }
        }
        let whole = secrets.reduce(bytes) { $0.replacing(Array($1.key.utf8), with: Array($1.value.utf8)) }
        let gap = whole.firstRange(of: Array("\n\n".utf8)) ?? whole.count..<whole.count
        let (start, lines) = Array(whole[..<gap.lowerBound]).firstLineAndRest
        let target = start.drop { $0 != " " }.dropFirst()
        let headers = pairs(lines.text.split(separator: "\n"), around: ":")
        let client = Clients(trusting: Network.loopback, serverUsesTLS: false).client(
            behind: "127.0.0.1", headers: headers)
        var request = WebRequest(
            method: String(start.prefix { $0 != " " }), path: String(target.prefix { $0 != "?" }), headers: headers,
            query: pairs(target.drop { $0 != "?" }.dropFirst().split(separator: "&"), around: "="),
            cookies: pairs((headers["cookie"] ?? "").split(separator: ";"), around: "="), clientAddress: client.address,
            usesTLS: client.usesTLS)
        request.body = Array(whole[gap.upperBound...])
        return request
    }
}

private nonisolated(unsafe) let subcommands = Subcommand.all(for: builtInPlugins, besides: [])

/// A request to the page's server.
func browse(_ bytes: [UInt8]) { ServedHub.use { $0.serve(bytes) } }

/// A request to Home Assistant's REST API or, if it starts with a brace, the WebSocket's commands on a line each.
func callAPI(_ bytes: [UInt8]) {
    ServedHub.use { hub in
        let api = hub.plugin(BareAPI.self)
        guard bytes.first == UInt8(ascii: "{") else {
            return hub.runtime.turn { try? api.routes.answer(hub.request(bytes)) { _ in } }
        }
        // The descriptor -1 is no socket, so all that the hub writes to it is given up.
        let socket = WebSocket(
            WebSocket.Upgrade(socket: -1, network: -1, handle: ServedHub.noConnection, earlyBytes: []),
            hub: Context(runtime: hub.runtime, config: hub.runtime.root))
        hub.runtime.turn { api.sessions.open(socket) }
        let login: JSON = [
            "type": "auth", "access_token": JSON(hub.secrets[bytes.count % 8 == 0 ? "LIMITED" : "TOKEN"]),
        ]
        for message in [login.bytes] + bytes.split(separator: UInt8(ascii: "\n")).map(Array.init) {
            hub.runtime.turn { socket.onMessage(message) }
            hub.virtual.advance(to: hub.virtual.uptime + .seconds(1))
        }
        hub.runtime.turn { socket.drop(because: "the input has ended") }
    }
}

/// A request on the control socket, or else the words of a command line, on a line each.
func command(_ bytes: [UInt8]) {
    ServedHub.use { hub in
        if let arguments: Arguments = try? JSON.decode(bytes) {
            _ = hub.virtual.control(arguments)
        } else {
            _ = hub.type(bytes.split(separator: UInt8(ascii: "\n")).map { Array($0).text })
        }
    }
}
