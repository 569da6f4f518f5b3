import Foundation
import HubCore
import Synchronization
import Testing

/// A folder and a loopback port, with which a test runs the real hubd, Mosquitto and its clients.
final class Site {
    static let hubd = ProcessInfo.processInfo.environment["HUBD"] ?? Bundle.main.bundlePath + "/hubd"
    static let pin = "04726"
    static let house = """
        people: {mira: {owntracks: owntracks/mira/phone}}
        geofence: {home: {latitude: 47.1, longitude: 8.2}}
        beacon: {driveway: {uuid: 2f6d0c4e-8b1a-4e57-a3c9-71d05be84f26, heard_by: phones}}
        door_sensor: {reed: {mqtt: {topic: garage/reed}, debounce: 100ms}}
        lights: {ceiling: {mqtt: {topic: garage/light}, follows: main}}
        arrival: {mira: {person: mira, beacon: driveway, door: main, arrives_by: anything}}
        garage:
          main:
            relay: {mqtt: {topic: garage/relay}}
            closed_sensor: reed
            travel: 3s
            auto_close: 3s
            warning: {light: ceiling, buzzer: {mqtt: {topic: garage/buzzer}}}
            master_pin: \(pin)
        """

    /// The kernel offers none of these to a program that asks for any port, so no other test's client can take one.
    private static let unusedPorts = Mutex(Array(20000..<32000).shuffled())

    let folder = NSTemporaryDirectory() + "hubd-test-\(UUID().uuidString.prefix(8))"
    let port: Int
    /// Further arguments for `mosquitto_pub` and `mosquitto_sub`.
    var login: [String] = []
    var tls: [String] = []

    init() throws {
        port = try #require(Self.unusedPorts.withLock { Self.takeFree(from: &$0) })
        try FileManager.default.createDirectory(atPath: folder, withIntermediateDirectories: true)
    }

    private static func takeFree(from ports: inout [Int]) -> Int? {
        while let port = ports.popLast() { if freePort(preferring: port) == port { return port } }
        return nil
    }

    deinit { try? FileManager.default.removeItem(atPath: folder) }

    @discardableResult
    func write(_ name: String, _ text: String) throws -> String {
        try text.write(toFile: "\(folder)/\(name)", atomically: false, encoding: .utf8)
        return "\(folder)/\(name)"
    }

    func hub(mqtt: String? = nil, house: String = Site.house) throws -> Child {
        let configuration = try write("hubd.yaml", "mqtt: {\(mqtt ?? "url: 'mqtt://127.0.0.1:\(port)'")}\n\(house)")
        return try Child([Self.hubd, "run", "--config", configuration])
    }

    func broker(_ settings: String = "allow_anonymous true") async throws -> Child {
        let text = "listener \(port) 127.0.0.1\nuser root\nset_tcp_nodelay true\n\(settings)\n"
        let broker = try Child(["/usr/sbin/mosquitto", "-c", try write("broker.conf", text)])
        try await broker.says("running")
        return broker
    }

    /// Prints `TOPIC PAYLOAD` for each message. It returns once it is subscribed.
    func listener(_ filter: String = "#", format: String = "%t %p") async throws -> Child {
        let arguments = ["-p", "\(port)", "-V", "5", "-d", "-F", format, "-t", filter]
        let listener = try Child(["stdbuf", "-oL", "mosquitto_sub"] + arguments + tls + login)
        try await listener.says("received SUBACK")
        return listener
    }

    func publish(_ topic: String, _ payload: String, _ options: String...) async throws {
        let file = try write("payload", payload)
        try await run(
            ["mosquitto_pub", "-p", "\(port)", "-V", "5", "-q", "1", "-t", topic, "-f", file] + options + tls + login)
    }

    @discardableResult
    func run(_ arguments: [String], status: Int32 = 0, input: String = "") async throws -> String {
        let child = try Child(arguments, input: try write("input", input))
        #expect(try await child.exit() == status, "\(arguments): \(child.output)")
        return child.output
    }

    /// Runs a command against the hub of this site.
    @discardableResult
    func hubd(_ words: String..., status: Int32 = 0, input: String = "") async throws -> String {
        try await run([Self.hubd] + words + ["--config", "\(folder)/hubd.yaml"], status: status, input: input)
    }

    /// Makes an account, and returns the arguments with which Mosquitto's clients log in to it.
    func account(_ name: String, _ option: String, _ value: String) async throws -> [String] {
        let answer = try JSON(parsing: Array(await hubd("client", "add", name, option, value, "--json").utf8))
        let login = ["-u", name, "-P", try #require(answer["password"].string)]
        // Mosquitto reads its password file again a moment after it is told to.
        try await eventually("the account to work") { try await canLogIn(login) }
        return login
    }

    func canLogIn(_ account: [String]) async throws -> Bool {
        try await Child(["mosquitto_sub", "-p", "\(port)", "-t", "x", "-E"] + tls + account).exit() == 0
    }

    /// A certificate for `localhost` that is its own authority.
    func certificate(_ name: String) async throws -> (file: String, key: String) {
        let (file, key) = ("\(folder)/\(name).pem", "\(folder)/\(name).key")
        let request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        try await run(request.components(separatedBy: " ") + ["-out", file, "-keyout", key])
        return (file, key)
    }
}
