import FoundationEssentials
import Glibc

/// A draft that a trial plays in virtual time. ``Rehearsal`` describes the hub that it is played in.
struct RehearsalOrder: Codable {
    private static let longest: UInt32 = 20

    static var cutShort: Reply { .refused("took_too_long", "The hub gave up playing it after \(longest) s.") }

    /// The path of the configuration, beside which the draft's blueprints lie.
    let path: String
    let key: String
    let draft: String
    let input: String
    let span: Range<Date>

    func play(plugins: [any Plugin.Type]) -> Reply {
        alarm(Self.longest)
        // The running hub goes first wherever the two want one core.
        _ = nice(10)
        return Reply(catching: {
            guard let understudy = (plugins.extensions() as [Rehearsal]).first(where: { $0.key == key })?.understudy,
                let plugin = plugins.first(where: { $0.key == key })
            else { throw Reply.refused("not_found", "That cannot be tried.") }
            let house = try Document(configurationAt: path, plugins: plugins)
            let top = house.root
            var document = Document(
                root: top.making(members: [(understudy.key, top.making(members: [("input", top.making(input))]))]),
                sideFiles: house.sideFiles)
            document.add([("draft", "draft", Array(draft.utf8))], of: plugin)
            let hub = try VirtualHub(
                setup(of: document, plugins: [understudy] + plugins), at: span.lowerBound, mirrorsSignals: false,
                log: { _, _ in }, output: { _, _ in })
            try hub.start()
            hub.advance(to: .seconds(span.upperBound.timeIntervalSince(span.lowerBound)))
            return hub.control(Arguments(command: "rehearsal")) ?? Self.cutShort
        })
    }

    private func setup(of document: Document, plugins: [any Plugin.Type]) throws -> Setup {
        do { return try Setup(document, plugins: plugins) } catch let faults as ConfigFaults {
            let findings = faults.all.prefix(Limit.faultsShown).map { Finding($0, key: key, name: "") }
            throw Verdict(refusal: "It has faults.", faults: findings).reply
        }
    }
}
