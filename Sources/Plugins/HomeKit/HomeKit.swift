import FoundationEssentials
import HubCore
import Sealing
import Services
import Zeroconf

/// A bridge to Apple Home, by the HomeKit Accessory Protocol over IP.
public final class HomeKit: Plugin {
    public static let key = "homekit"
    public static let layout = Layout.single
    public static let help = Help(
        "Offers the doors, and whatever else you choose, to Apple Home.",
        keys: [
            "listen": "`0.0.0.0:51826` lets phones in.", "name": "The bridge's name in the Home app.",
            "code": "The setup code. Made at random and stored, if left out.",
            "include": "What to offer besides the doors.", "exclude": "What to leave out.",
            "entities": "Entity ids. `*` stands for any text.", "domains": "Such as `light`.", "areas": "Rooms.",
        ])
    public static var commands: [Subcommand] {
        [
            .remote("homekit", summary: "Show the setup code for Apple Home, who is paired and what is offered."),
            .remote("homekit reset", summary: "Remove every pairing, and become a new bridge to Apple Home."),
        ]
    }

    /// Changes that come together, such as a door's state and target, go out as one event.
    private static let gatheringTime = Duration.milliseconds(50)

    private let hub: Context
    private let address: NetworkAddress
    let identity: Identity
    private let setup: PairSetup
    private let bridge: Bridge
    private let values: Values
    private let announcer: Announcer?
    private let gathering: HubTimer
    private var changed: Set<Int> = []
    private lazy var server = Server(hub: hub, answer: answer)

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        address = config.listenAddress("listen", port: 51826)
        gathering = hub.timer()
        let name = config.value("name", .line, default: "hubd")
        if name.utf8.count > 50 { config.fault("name", "it is too long for the network", fix: "Keep it to 50 letters") }
        identity = Identity(code: config.optional("code", SetupCode.format) ?? nil, hub: hub)
        setup = PairSetup(identity: identity, hub: hub)
        bridge = Bridge(name: name, selection: Selection(config, hub: hub), hub: hub)
        values = Values(bridge: bridge, hub: hub)
        announcer = address.isLoopback ? nil : Announcer(name: name, address: address, hub: hub)

        identity.onChange = pairingsChanged
        (bridge.onNewEdition, bridge.onChange) = (announce, gather)
        offerControls()
        if announcer != nil {
            hub.status.addCheck(Self.key, needsBroker: false) {
                "\(try Avahi().ask("GetVersionString")) can announce it"
            }
        }
        // The bridge starts only when every plugin has added its entities, since the Home app forgets an accessory that
        // is missing for a moment.
        hub.onStart { [self] in
            hub.timer().start(after: .zero) { self.start(DeviceHealth("HomeKit at \(self.address)", hub: hub)) }
        }
    }

    private func start(_ health: DeviceHealth) {
        bridge.rebuild()
        guard hub.isLive else { return }
        do throws(Failure) {
            _ = try identity.unsealed()
            try server.listen(on: address)
        } catch { return health.failed(error) { self.start(health) } }
        health.recovered()
        announce()
    }

    private func offerControls() {
        let overview = Overview(identity: identity, bridge: bridge, address: address)
        func describe() throws(Failure) -> Reply {
            try overview.reply(troubles: hub.status.vitals.sentences.filter { $0.hasPrefix("HomeKit") })
        }
        func reset(by user: String) throws(Failure) -> Reply {
            setup.abandon()
            try identity.renew()
            identity.note("HomeKit was reset, and nobody is paired.", by: user)
            return .accepted(
                "Nobody is paired now. Remove the old bridge in the Home app, and add the new one."
                    + (identity.configuredCode == nil
                        ? "" : " The code is still that in homekit.code: change it to keep someone out."))
        }
        hub.commandLine.answer("homekit") { _ in try describe() }
        hub.commandLine.answer("homekit reset") { try reset(by: $0.user) }
        hub.services.provide(WebRoute("GET", "/api/homekit", for: .master) { _ in WebResponse(try describe()) })
        hub.services.provide(WebRoute("DELETE", "/api/homekit", for: .master) { WebResponse(try reset(by: $0.sender)) })
    }

    // MARK: Requests

    func answer(_ request: Request, on connection: Connection, finish: @escaping (Response) -> Void) {
        let pairings = Pairings(identity: identity, hub: hub)
        lazy var message = TLV(parsing: request.body) ?? TLV([:])
        lazy var json = (try? JSON(parsing: request.body)) ?? .null
        do {
            switch (request.method, request.path, connection.controller) {
            case ("POST", "/pair-setup", nil): setup.answer(message, on: connection) { finish(Response($0)) }
            case ("POST", "/pair-verify", nil):
                let (answer, secret) = try pairings.verify(message, on: connection)
                finish(Response(answer))
                if let secret { connection.wire.encrypt(with: secret) }
            case ("POST", "/identify", nil):
                finish(!identity.controllers.isEmpty ? Response(.notVerified, code: 400) : .done)
            case (_, _, nil): finish(Response(.notVerified, code: 470))
            case ("POST", "/pairings", let sender?): finish(Response(try pairings.manage(message, for: sender)))
            case ("GET", "/accessories", _): finish(Response(bridge.json))
            case ("GET", "/characteristics", _): finish(values.read(request.query, on: connection))
            case ("PUT", "/characteristics", _): finish(values.write(json, on: connection))
            case ("PUT", "/prepare", _): finish(values.prepare(json, on: connection))
            default: finish(Response(.notFound, code: 404))
            }
        } catch { finish(Response(PairingError.refusal(error, of: message))) }
    }

    // MARK: News

    private func gather(_ accessory: Accessory) {
        if changed.isEmpty {
            gathering.start(after: Self.gatheringTime) { [self] in
                let accessories = exchange(&changed, with: []).sorted().compactMap { bridge.accessories[$0] }
                for connection in server.connections { values.tell(connection, of: accessories) }
            }
        }
        changed.insert(accessory.id)
    }

    private func pairingsChanged() {
        for connection in server.connections {
            if let id = connection.controller, !identity.controllers.contains(where: { $0.id == id }) {
                connection.dismiss()
            }
        }
        announce()
    }

    private func announce() {
        guard let record = identity.record else { return }
        let setupHash = Data(sha512(Array((record.setupID + record.deviceID).utf8)).prefix(4)).base64EncodedString()
        announcer?.update([
            "c#=\(bridge.configurationNumber)", "ff=0", "id=\(record.deviceID)", "md=hubd", "pv=1.1", "s#=1",
            "sf=\(record.controllers.isEmpty ? 1 : 0)", "ci=\(Identity.bridgeCategory)", "sh=\(setupHash)",
        ])
    }
}
