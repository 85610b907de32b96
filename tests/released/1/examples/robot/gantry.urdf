<?xml version="1.0"?>
<!-- A rail along the wall, a rod that slides out from it, and a camera above. -->
<robot name="gantry">
  <material name="grey"><color rgba="0.5 0.52 0.56 1"/></material>
  <material name="blue"><color rgba="0.1 0.5 0.9 1"/></material>

  <link name="rail">
    <inertial><mass value="2"/><inertia ixx="0.02" iyy="0.001" izz="0.02" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.015"/><geometry><box size="0.04 0.4 0.03"/></geometry><material name="grey"/></visual>
    <visual><origin xyz="-0.04 0 0.05"/><geometry><box size="0.02 0.02 0.1"/></geometry><material name="grey"/></visual>
  </link>

  <link name="eye">
    <inertial><mass value="0.05"/><inertia ixx="1e-5" iyy="1e-5" izz="1e-5" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.025 0 0"/><geometry><box size="0.05 0.04 0.03"/></geometry><material name="grey"/></visual>
  </link>
  <joint name="mount" type="fixed">
    <parent link="rail"/><child link="eye"/><origin xyz="0 0 0.11"/>
  </joint>

  <link name="carriage">
    <inertial><mass value="0.2"/><inertia ixx="1e-4" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><geometry><box size="0.05 0.04 0.04"/></geometry><material name="blue"/></visual>
  </link>
  <joint name="across" type="prismatic">
    <parent link="rail"/><child link="carriage"/><origin xyz="0 0 0.05"/><axis xyz="0 -1 0"/>
    <limit lower="-0.2" upper="0.2" effort="10" velocity="0.5"/>
  </joint>

  <link name="rod">
    <inertial><mass value="0.05"/><inertia ixx="1e-5" iyy="1e-4" izz="1e-4" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.11 0 0"/><geometry><box size="0.22 0.008 0.008"/></geometry><material name="blue"/></visual>
    <collision><origin xyz="-0.004 0 0"/><geometry><sphere radius="0.004"/></geometry></collision>
  </link>
  <joint name="out" type="prismatic">
    <parent link="carriage"/><child link="rod"/><origin xyz="0.15 0 0"/><axis xyz="1 0 0"/>
    <limit lower="0" upper="0.06" effort="10" velocity="0.5"/>
  </joint>
</robot>
