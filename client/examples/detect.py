"""detect.py ADDRESS POINTS.npy: lists the objects in an N x 3 array of metres, z up."""

import sys

import grpc
import numpy as np
import numpy.typing as npt
from sope.v1.cloud_pb2 import PointCloud, PointField
from sope.v1.perception_pb2 import DetectObjectsRequest, DetectObjectsResponse
from sope.v1.perception_pb2_grpc import PerceptionStub


def make_cloud(points: npt.NDArray[np.floating]) -> PointCloud:
    fields = [
        PointField(name=name, offset=4 * axis, datatype=PointField.DATATYPE_FLOAT32)
        for axis, name in enumerate("xyz")
    ]
    return PointCloud(fields=fields, point_step=12, data=points[:, :3].astype("<f4").tobytes())


def main(address: str, path: str) -> None:
    request = DetectObjectsRequest(cloud=make_cloud(np.load(path)))
    with grpc.insecure_channel(address) as channel:
        stub = PerceptionStub(channel)  # type: ignore[no-untyped-call]
        reply: DetectObjectsResponse = stub.DetectObjects(request, timeout=60)
    for found in reply.objects:
        at = found.pose.position
        print(f"{found.label} at {at.x:.2f} {at.y:.2f} {at.z:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
