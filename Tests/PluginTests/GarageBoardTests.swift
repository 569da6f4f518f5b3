import ESPHomeAPI
import HubCore
import StandIns
import Testing

/// The habits of ratgdo's and Konnected's firmware, one at a time. The simulation has them all together.
@Suite struct GarageBoardTests {
    private final class Board {
        let house: NodeHouse
        let cover: NodeStandIn.Part
        let beam: NodeStandIn.Part
        var orders: [String] = []

        init(_ project: String) {
            house = NodeHouse(project: project)
            cover = house.node.add(.cover, "Door", ["class": "garage"], state: ["position": 1])
            beam = house.node.add(.binarySensor, "Obstruction")
            cover.onOrder = { [unowned self] in
                orders.append($0.flag("stop") ? "stop" : $0["position"] == 1 ? "open" : "close")
            }
        }

        func start(_ driver: String, _ more: String = "") throws {
            try house.start(
                "garage: {main: {relay: {\(driver): {node: node}}, master_pin: 04726, auto_close: off, \(more)}}")
            house.wait(30)
        }

        func command(_ word: String) {
            house.hub.receive("hub-pin/main", #"{"pin":"04726","command":"\#(word)"}"#)
            house.wait(0)
        }
    }

    private let warning = "warning: {buzzer: {mqtt: {topic: buzzer}}}"

    private func blaQ() throws -> Board {
        let board = Board("konnected.garage-door-gdov2-q")
        board.house.node.add(.binarySensor, "Synced", state: ["state": true])
        try board.start("konnected")
        return board
    }

    @Test func aRatgdoThatHasJustStartedIsNotBelievedThatTheDoorIsOpen() throws {
        let board = Board("ratgdo.esphome")
        let openings = board.house.node.add(.sensor, "Openings", state: ["is_missing": true])
        try board.start("ratgdo_esphome", warning)
        board.command("CLOSE")
        board.house.wait(600)
        #expect(board.house.state("cover.main") == "unknown" && board.orders.isEmpty)
        openings.state = ["state": 7]
        board.house.wait(5)
        #expect(board.house.state("cover.main") == "open")
    }

    @Test func aRatgdoWithAClosingDelayOfItsOwnIsNotUsed() throws {
        let board = Board("ratgdo.esphome")
        board.cover.state = ["position": 0]
        let delay = board.house.node.add(.number, "Closing Delay", state: ["state": 5])
        try board.start("ratgdo_esphome", warning)
        board.command("OPEN")
        #expect(board.orders.isEmpty && board.house.logged("Set that to 0"))
        delay.state = ["state": 0]
        board.house.wait(30)
        board.command("OPEN")
        #expect(board.orders == ["open"])
    }

    @Test func aClosedThatTheRatgdoOnlyAssumesIsNotTakenEvenAfterARestart() throws {
        let board = Board("ratgdo.esphome")
        board.house.node.add(.sensor, "Openings", state: ["state": 7])
        board.house.node.add(.number, "Closing duration", state: ["state": 10])
        try board.start("ratgdo_esphome", warning)
        board.command("CLOSE")
        while board.orders.isEmpty, board.house.hub.elapsed < .seconds(60) { board.house.wait(0.1) }
        board.cover.state = ["position": 1, "operation": 2]
        board.house.wait(12)
        board.cover.state = ["position": 0]
        board.house.wait(5)
        #expect(board.orders == ["close"] && board.house.state("cover.main") != "closed")
        try board.house.restart()
        board.house.wait(30)
        #expect(board.house.state("cover.main") != "closed")
    }

    @Test func theWrongDriverIsNamed() throws {
        let board = Board("konnected.garage-door-gdov2-q")
        try board.start("ratgdo_esphome", warning)
        board.command("OPEN")
        #expect(board.orders.isEmpty && board.house.logged("Write konnected in place of ratgdo_esphome"))
    }

    @Test func aBeamThatBreaksWhileABlaQWarnsRecallsTheClosing() throws {
        let board = try blaQ()
        board.command("CLOSE")
        board.house.wait(1)
        board.cover.state = ["position": 1, "operation": 2]
        board.house.wait(1)
        #expect(board.orders == ["close"] && board.house.state("cover.main") != "closing")
        board.beam.state = ["state": true]
        board.house.wait(0.5)
        #expect(board.orders == ["close", "stop"])
    }

    @Test func aBlaQIsNotRecalledOnceAHandHasSetTheDoorMoving() throws {
        let board = try blaQ()
        board.command("CLOSE")
        board.house.wait(1)
        board.cover.state = ["position": .number(0.9), "operation": 2]
        board.house.wait(2)
        #expect(board.orders == ["close"] && board.house.state("cover.main") == "closing")
    }

    @Test func anOrderThatWaitsInTheNetworkIsThrownAway() throws {
        let board = try blaQ()
        board.cover.state = ["position": 0]
        board.house.wait(30)
        // The Wi-Fi fails between the device's last answer and the order.
        board.house.node.onMessage = { [node = board.house.node, hub = board.house.hub!] id, _ in
            if id == Schema.ping.id, hub.elapsed < .seconds(61) {
                node.travel = {
                    $0()
                    node.isReachable = false
                    node.travel = nil
                }
            }
        }
        board.command("OPEN")
        board.house.wait(20)
        board.house.node.isReachable = true
        board.house.wait(60)
        #expect(board.orders.isEmpty && board.house.state("cover.main") == "closed")
    }

    /// A hand has closed the door meanwhile, and the board's press comes just as it lands.
    @Test func aDoorThatTheClosingPressRaisesIsClosedAgain() throws {
        let board = Board("konnected.garage-door-gdov2-s")
        let contact = board.house.node.add(.binarySensor, "Wired Sensor")
        try board.house.start("garage: {main: {relay: {konnected: {node: node}}, master_pin: 04726, auto_close: 1m}}")
        contact.state = ["state": true]
        board.house.wait(60)
        board.command("CLOSE")
        board.house.wait(4.8)
        contact.state = ["state": false]
        board.house.wait(1.5)
        contact.state = ["state": true]
        board.house.wait(90)
        #expect(board.orders == ["close", "close"] && board.house.logged("is opening again"))
    }

    @Test func aBlaQThatLosesItsOpenerForAMomentIsRecalledBeforeItIsToldAgain() throws {
        let board = Board("konnected.garage-door-gdov2-q")
        let synced = board.house.node.add(.binarySensor, "Synced", state: ["state": true])
        try board.start("konnected")
        board.command("CLOSE")
        for isSynced in [false, true] {
            board.house.wait(1)
            synced.state = ["state": .bool(isSynced)]
        }
        board.house.wait(0.1)
        #expect(board.orders.prefix(2) == ["close", "stop"])
    }

    @Test func aRecallDoesNotWaitForAPing() throws {
        let board = try blaQ()
        board.command("CLOSE")
        board.house.wait(2)
        var heard: [Int] = []
        board.house.node.onMessage = { id, _ in heard.append(id) }
        board.command("HOLD")
        #expect(heard.first == EntityMessages.cover.order?.id && board.orders == ["close", "stop"])
    }

    @Test func aBoardWithoutItsBeamIsNotUsed() throws {
        let board = Board("ratgdo.esphome")
        board.house.node.parts.removeLast()
        try board.start("ratgdo_esphome", warning)
        #expect(board.house.logged("no binary sensor named Obstruction"))
    }

    @Test func aRelayThatIsListedUnderAnotherNameTakesNoCommands() throws {
        let house = NodeHouse()
        house.node.add(.light, "Opener", ["modes": [1]])
        try house.start("garage: {main: {relay: {esphome: {node: node, entity: Relay}}, \(warning)}}")
        #expect(house.hub.send("ON", to: EntityID(.light, "node_opener"))?.json["error"] == "not_allowed")
    }
}
