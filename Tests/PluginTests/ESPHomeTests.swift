import ESPHomeAPI
import Services
import StandIns
import Testing

@testable import HubCore

/// What needs virtual time or a device that misbehaves. Tests/ESPHome has the real firmware.
@Suite struct ESPHomeTests {
    private let house = NodeHouse()

    @Test func aSilentDeviceIsGivenUpAndDialledLessAndLessOften() throws {
        house.node.add(.switch, "Pump")
        try house.start()
        house.wait(600)
        #expect(house.state("switch.node_pump") == "off" && house.node.dialled.count == 1)
        house.node.isReachable = false
        house.wait(51)
        #expect(house.state("switch.node_pump") == "unavailable")
        house.wait(600)
        let gaps = zip(house.node.dialled.dropFirst(2), house.node.dialled.dropFirst()).map {
            ($0 - $1).seconds.rounded()
        }
        #expect(gaps.prefix(3) == [5, 6, 9] && gaps.last == 63)
        house.node.isReachable = true
        house.wait(63)
        #expect(house.state("switch.node_pump") == "off")
    }

    @Test func aSleeperKeepsItsReadingsAndTakesNoOrders() throws {
        house.node.identity["sleeps"] = true
        house.node.add(.switch, "Pump")
        let level = house.node.add(.sensor, "Level", state: ["state": 4])
        try house.start()
        house.node.send(.goodbye)
        house.wait(0)
        house.node.isReachable = false
        house.wait(3600)
        #expect(house.state("sensor.node_level") == "4.0" && !house.logged("no route"))
        #expect(house.hub.send("ON", to: EntityID(.switch, "node_pump"))?.json["error"] == "unavailable")
        level.state = ["state": 5]
        house.node.isReachable = true
        house.wait(6)
        #expect(house.state("sensor.node_level") == "5.0")
    }

    @Test func anUpdateChangesTheListAndKeepsTheIDs() throws {
        house.node.add(.switch, "Pump")
        house.node.add(.switch, "Fan")
        try house.start()
        house.node.parts.removeFirst()
        house.node.add(.binarySensor, "Rain", state: ["state": true])
        house.node.identity["title"] = "Shed"
        house.node.send(.goodbye)
        house.wait(6)
        #expect(
            ["switch.node_pump", "switch.node_fan", "binary_sensor.shed_rain"].map(house.state) == [nil, "off", "on"])
    }

    @Test func aDevicePastALimitIsDroppedAndToldWhy() throws {
        for number in 0...500 { house.node.add(.sensor, "S\(number)") }
        try house.start()
        #expect(house.logged("it lists over 500") && house.state("sensor.node_s0") == nil)
        house.node.parts.removeLast(500)
        house.wait(10)
        house.node.send(bytes: Array(repeating: [0, 0, 99], count: 5001).flatMap(\.self))
        #expect(house.state("sensor.node_s0") == "unavailable")
        house.wait(10)
        #expect(house.state("sensor.node_s0") == "0.0")
        house.node.send(bytes: [0, 255, 255, 127])
        #expect(house.state("sensor.node_s0") == "unavailable")
    }

    @Test func aCameraIsAskedForItsPictureInPieces() throws {
        house.node.add(.camera, "Eye")
        house.node.onMessage = { [node = house.node] id, _ in
            guard id == Schema.askPicture.id else { return }
            node.send(bytes: [0, 5, 44, 0x12, 3, 0xFF, 0xD8, 0xFF] + [0, 6, 44, 0x12, 2, 0xFF, 0xD9, 0x18, 1])
        }
        try house.start()
        let runtime = try #require(house.hub.virtual.hub)
        var taken: [[UInt8]?] = []
        runtime.turn {
            let pictures = Pictures.shared(in: Context(runtime: runtime, config: runtime.root))
            for _ in 0..<2 { pictures.take("camera.node_eye") { taken.append(try? $0.get().bytes) } }
        }
        house.wait(1)
        #expect(taken == Array(repeating: [0xFF, 0xD8, 0xFF, 0xFF, 0xD9], count: 2))
    }

    /// A proxy that another client has taken over says nothing, and a tag must not then count as gone.
    @Test func aProxyHearsATagAndItsSilenceIsNoAbsence() throws {
        var isOurs = true
        house.node.onMessage = { [node = house.node] id, _ in
            if id == Schema.askAdverts.id, isOurs { node.send(.scanner, ["state": 2]) }
        }
        try house.start(
            "beacon: {car: {uuid: 5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4, major: 7, minor: 258, heard_by: [{esphome: node}]}}"
        )
        let advert: [UInt8] = [
            0x1A, 0xFF, 0x4C, 0, 2, 0x15, 0x5B, 0x1E, 0x7A, 0x90, 0x3C, 0x42, 0x4D, 0x8F, 0x9A, 0x61, 0x0E, 0x2F, 0x7C,
            0x55, 0xD3, 0xB4, 0, 7, 1, 2, 0xC5,
        ]
        for _ in 0..<5 {
            house.node.send(bytes: [0, 35, 93, 0x0A, 33, 0x08, 1, 0x10, 119, 0x22, 27] + advert)
            house.wait(1)
        }
        #expect(house.state("binary_sensor.car") == "on")
        isOurs = false
        house.wait(600)
        #expect(house.state("binary_sensor.car") != "off")
        isOurs = true
        house.wait(600)
        #expect(house.state("binary_sensor.car") == "off")
    }

    @Test(arguments: 0..<4) func randomMessagesNeverStopTheHub(seed: UInt64) throws {
        var random = SeededGenerator(seed: seed)
        let kinds: [EntityMessages] = [
            .light, .climate, .fan, .cover, .number, .sensor, .select, .lock, .waterHeater, .update,
        ]
        for kind in kinds { house.node.add(kind, kind.name, ["modes": [1, 3, 35]]) }
        let pump = house.node.add(.switch, "Pump")
        try house.start()
        for _ in 0..<300 {
            let kind = kinds[Int.random(in: kinds.indices, using: &random)]
            let key = withUnsafeBytes(of: UInt32(kind.name.utf8.stableHash >> 33).littleEndian, Array.init)
            let fields = (0..<3).flatMap { _ -> [UInt8] in
                let number = UInt8.random(in: 2...15, using: &random) << 3
                return Bool.random(using: &random)
                    ? [number, .random(in: 0...127, using: &random)]
                    : [number | 5] + (0..<4).map { _ in .random(in: 0...255, using: &random) }
            }
            house.node.send(
                bytes: [0, UInt8(5 + fields.count)]
                    + (kind.state.map { $0.id < 128 ? [UInt8($0.id)] : [UInt8($0.id), 1] } ?? []) + [0x0D] + key
                    + fields)
            house.wait(0.1)
        }
        pump.state = ["state": true]
        #expect(house.state("switch.node_pump") == "on" && house.node.dialled.count == 1)
    }
}
