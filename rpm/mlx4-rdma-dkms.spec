# SPDX-License-Identifier: GPL-2.0
# scripts/build-rpm defines source_version, from dkms.conf.
%global debug_package %{nil}
%global __brp_python_bytecompile %{nil}
%global module mlx4-rdma

Name:		%{module}-dkms
Version:	%{source_version}
Release:	1%{?dist}
Summary:	RDMA driver for Mellanox ConnectX-2, -3 and -3 Pro (DKMS)
License:	GPL-2.0-only
Source0:	%{module}-%{version}.tar.gz

BuildRequires:	gcc
BuildRequires:	make
BuildRequires:	rdma-core-devel
Requires:	dkms
Requires:	iproute
Requires:	kmod
Requires:	python3 >= 3.9
Requires(preun):	dkms
Requires(posttrans):	dkms
Recommends:	rdma-core

%description
mlx4_rdma takes the place of the kernel's mlx4_ib from the next boot on. It
serves InfiniBand and RoCE to the unchanged rdma-core and to the kernel's own
users. The cards stay with mlx4_ib if the module cannot be loaded.

The command mlx4-rdma shows the state of the cards, tests them, and switches
between the two drivers. DKMS needs the headers of the kernel.

%prep
%setup -q -n %{module}-%{version}

# DKMS builds the module, on the owner's machine.
%build
%set_build_flags
%make_build tool

%install
make install-tool install-source DESTDIR=%{buildroot} PREFIX=%{_prefix}
install -m 644 dkms.conf %{buildroot}%{_usrsrc}/%{module}-%{version}
gzip -9n %{buildroot}%{_mandir}/man8/%{module}.8
strip %{buildroot}%{_prefix}/lib/%{module}/verbs-test %{buildroot}%{_prefix}/lib/%{module}/*.so

# On an upgrade this runs before the new package's posttrans, even if the version is the same.
%preun
dkms remove -m %{module} -v %{version} --all || :

# A kernel without headers, or one that the probes refuse, must not fail the transaction.
%posttrans
dkms add -m %{module} -v %{version} || :
for headers in /lib/modules/*/build/Makefile; do
	release=$(echo "$headers" | cut -d / -f 4)
	if [ -e "$headers" ]; then
		dkms install -m %{module} -v %{version} -k "$release" || :
	fi
done

%files
%license LICENSE
%doc README.md Documentation/*.rst
%{_bindir}/%{module}
%{_prefix}/lib/%{module}
%{_prefix}/lib/modprobe.d/mlx4_rdma.conf
%{_mandir}/man8/%{module}.8*
%{_usrsrc}/%{module}-%{version}

%changelog
* Thu Dec 31 2026 The mlx4_rdma project <maintainers@mlx4-rdma.invalid> - 0.1.0-1
- First package
